import pytest

from providers.redaction import mask_fields


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (b'{"client_secret" :\n "pi_1_secret_a"}', b'{"client_secret" :\n "[masked]"}'),
        (
            b'{"a":{"cardDataToken":"x\\"y"},"b":1.50}',
            b'{"a":{"cardDataToken":"[masked]"},"b":1.50}',
        ),
        (b'{"token":123,"apiKey":null}', b'{"token":"[masked]","apiKey":null}'),
        (b'{"url":"/pay?payment_token=a.b-c&x=1"}', b'{"url":"/pay?payment_token=[masked]&x=1"}'),
        (b'{"url":"/back?pi=pi_1_secret_a"}', b'{"url":"/back?pi=pi_1_secret_[masked]"}'),
        (b'{"token":"cut sho', b'{"token":"[masked]"'),
    ],
)
def test_keys_and_tokens_are_masked_and_nothing_else_changes(body, shown):
    assert mask_fields(body) == shown


@pytest.mark.parametrize(
    "body",
    [b'{"type":"token", "amount":1.0}', b'["token","b"]', b"\xff", b'"' + b'\\"' * 250_000],
    ids=["a value", "a list", "not text", "an endless string"],
)
def test_a_body_with_none_is_shown_as_it_came(body):
    assert mask_fields(body) == body

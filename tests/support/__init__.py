"""What the tests share: real servers, and the fixtures built on them."""

"""The money rules, as pure functions: no clock and no I/O. docs/money.md tells them in words.

| Module          | The question that it answers                          |
|-----------------|-------------------------------------------------------|
| `repeats`       | Have we seen this event before?                       |
| `claims`        | Who owns this transfer or reference?                  |
| `money_in`      | How much did the provider collect?                    |
| `money_out`     | How much went back, and what did the provider keep?   |
| `reorgs`        | How much left the chain after it had confirmed?       |
| `status`        | What is the payment's status?                         |
| `destination`   | Which order or customer is it meant for?              |
| `placement`     | May it be credited, and if not, why not?              |
| `ledger`        | Which entries make the books say so?                  |
| `orders`        | Is the order paid?                                    |
| `invoices`      | Does a payment explain this invoice?                  |
| `concerns`      | What must a person be told, and when?                 |
| `subscriptions` | Which snapshot is the newest?                         |
| `settling`      | All of the above, in that order, for one payment      |
| `decisions`     | What does a person's decision change?                 |
| `contests`      | Who owns a contested transfer after that decision?    |
| `renderings`    | Do two API versions of one event contradict?          |
"""

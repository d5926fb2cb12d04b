"""Everything that moves money: the rules, the store, the Faust app and the relay."""

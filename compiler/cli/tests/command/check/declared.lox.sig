class Account {
  owner: String
  balance: Number
  init(owner: String)
  share(parts: Number) -> Number
}
fun describe(account: Account) -> String
fun each(action: (String) -> Any)
fun shout(text: String) -> Nil
fun same(value: Any) -> Any

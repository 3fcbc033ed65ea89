fun record(ages: Map<String, Number>)
fun unused(ages: Map<String, Number>)

proc main(arguments, other) []

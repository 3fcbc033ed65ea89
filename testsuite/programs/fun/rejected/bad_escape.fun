proc main() [
    print("\q")
]

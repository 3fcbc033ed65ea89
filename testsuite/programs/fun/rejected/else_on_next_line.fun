proc main() [
    if true []
    else []
]

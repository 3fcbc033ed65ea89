proc main() [
    main()()
]

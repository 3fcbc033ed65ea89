fun down(n) [ return down(n + 1) ]  # expect runtime error: Stack overflow.

proc main() [ down(0) ]

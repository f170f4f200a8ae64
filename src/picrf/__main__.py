from picrf._cli import main

main()

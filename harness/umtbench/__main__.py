from umtbench.cli import main

main()

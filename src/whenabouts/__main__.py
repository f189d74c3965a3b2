from whenabouts.cli.app import main

main()

from warpzone.cli.main import main

main()

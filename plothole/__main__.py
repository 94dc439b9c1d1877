from plothole.cli import main

main()

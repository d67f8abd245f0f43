from alharness.cli import main

main()

from procedural.cli.app import main

raise SystemExit(main())

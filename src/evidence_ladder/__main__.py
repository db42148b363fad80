from evidence_ladder.cli import main

raise SystemExit(main())

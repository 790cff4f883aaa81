"""What labels have taught a council, and applying that to its verdicts."""

"""Long runs that report figures. Each has a short run among the tests."""

"""One module for each way to show a result. Renderers decide nothing."""

"""Each module measures one part of Plothole against a peer or a baseline in the same run. See docs/performance.md."""

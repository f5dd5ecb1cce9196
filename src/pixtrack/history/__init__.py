"""Records a history against anchors, and checks its steps."""

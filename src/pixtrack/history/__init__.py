"""Which commit changed the speed? Records commits against anchors, and checks the steps."""

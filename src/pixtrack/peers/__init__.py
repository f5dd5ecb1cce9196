"""What is fastest here? Times the contenders of each contest side by side."""

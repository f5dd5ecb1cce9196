"""What an argument is: a number, a size, an array of some kind, a layout. Each check says what it accepts."""

"""What raters learn from rulings: their own answers beside them, and lessons in a training phase."""

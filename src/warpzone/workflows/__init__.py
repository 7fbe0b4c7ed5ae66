"""Where games meet learners: one module for each thing that a user does."""

"""What follows from the lifecycles that the tables declare: who forgets what, in which order."""

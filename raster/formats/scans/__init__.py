"""What laser scanners and depth cameras write."""

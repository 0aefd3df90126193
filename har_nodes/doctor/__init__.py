"""`har doctor`: what a camera or a bag gives, what is wrong with it, and how to launch."""

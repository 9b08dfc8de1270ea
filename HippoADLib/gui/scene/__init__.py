"""Results as the nodes of a scene, and what the views show of them."""

"""Many tasks at once: what each worker of `procedural batch` does. Nothing here knows Ray."""

"""What the ops on images and signals share. Their data is `[batch, channels, *spatial]`."""

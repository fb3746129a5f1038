"""What every layer needs: limits, threads, files, optional libraries and the version."""

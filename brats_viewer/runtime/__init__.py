"""What any long-running program needs: jobs, helper processes, progress, paths and atomic files."""

# Builds the status page into the program.

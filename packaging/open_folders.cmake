# Runs before CPack packs the files. Their folders would otherwise keep the builder's umask.
execute_process(COMMAND find "${CPACK_TEMPORARY_DIRECTORY}" -type d -exec chmod 00755 {} + COMMAND_ERROR_IS_FATAL ANY)

# Fails unless LIBRARY exports every name in symbols.txt, and nothing but bfly_ names. Run with -P.

execute_process(COMMAND ${NM} --dynamic --defined-only --format=just-symbols ${LIBRARY}
                OUTPUT_VARIABLE exported COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" exported "${exported}")

file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/symbols.txt missing REGEX "^[^#]")
list(REMOVE_ITEM missing ${exported})
if(missing)
  message(SEND_ERROR "No longer exported: ${missing}")
endif()

list(FILTER exported EXCLUDE REGEX "^bfly_")
if(exported)
  message(SEND_ERROR "Exported without the prefix bfly_: ${exported}")
endif()

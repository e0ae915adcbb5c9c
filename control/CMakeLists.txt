file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(bfly PRIVATE ${sources})

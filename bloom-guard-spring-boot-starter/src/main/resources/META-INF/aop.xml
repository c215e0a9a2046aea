<?xml version="1.0" encoding="UTF-8"?>
<!-- The weaver merges all files of this name, so an include or an option here would change the application's weaving. -->
<aspectj>
  <aspects>
    <aspect name="dev.bloomguard.spring.internal.weaving.BloomGuardedAspect"/>
    <aspect name="dev.bloomguard.spring.internal.weaving.BloomAddAspect"/>
  </aspects>
</aspectj>

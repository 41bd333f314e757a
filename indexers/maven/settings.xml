<?xml version="1.0" encoding="UTF-8"?>
<!-- Old POMs among the dependencies name other repositories. Only Maven Central is to be asked. -->
<settings>
  <mirrors>
    <mirror>
      <id>only-central</id>
      <mirrorOf>*,!central</mirrorOf>
      <url>file:///nonexistent</url>
    </mirror>
  </mirrors>
</settings>

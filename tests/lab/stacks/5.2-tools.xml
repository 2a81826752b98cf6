<!-- The JRuby and the sqlline that HBase and Phoenix ship with in the 5.2 stack. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>rekindle</groupId><artifactId>tools</artifactId><version>5.2</version>
  <dependencies>
    <dependency><groupId>org.jruby</groupId><artifactId>jruby-complete</artifactId><version>9.2.13.0</version></dependency>
    <dependency><groupId>sqlline</groupId><artifactId>sqlline</artifactId><version>1.9.0</version></dependency>
  </dependencies>
</project>

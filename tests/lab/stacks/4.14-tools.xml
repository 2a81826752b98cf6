<!-- The JRuby and the sqlline that HBase and Phoenix ship with in the 4.14 stack. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>rekindle</groupId><artifactId>tools</artifactId><version>4.14</version>
  <dependencies>
    <dependency><groupId>org.jruby</groupId><artifactId>jruby-complete</artifactId><version>1.6.8</version></dependency>
    <dependency><groupId>sqlline</groupId><artifactId>sqlline</artifactId><version>1.2.0</version></dependency>
  </dependencies>
</project>

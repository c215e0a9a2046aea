bloom-guard.guards.users:
  key-source: userIds
  sharing: database
spring.sql.init.mode: always

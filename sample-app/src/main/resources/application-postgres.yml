spring.datasource:
  url: jdbc:postgresql://127.0.0.1:5432/catalogue
  username: catalogue
  password: ""   # or set SPRING_DATASOURCE_PASSWORD
  hikari.connection-timeout: 5000   # so that the page soon says when the database is down

---
# A trigger puts each new SKU in the key log, so anyone may write the table. The redis profile shares keys its own way.
spring.config.activate.on-profile: "!redis"
bloom-guard:
  sharing: log
  defaults.log.install: true   # in production, put the script from /actuator/bloomguard/product-sku/log-script in a migration

sample:
  products: 1000000     # generated into an empty table: SKU-1, SKU-2, ...
  data: ./target/data   # where H2 keeps its file
  cache-misses: false   # the usual defence against absent keys, here to compare with

server:
  address: 127.0.0.1

spring:
  application.name: catalogue
  main.banner-mode: "off"
  datasource.url: jdbc:h2:file:${sample.data}/catalogue;DB_CLOSE_ON_EXIT=FALSE
  sql.init.mode: always
  jpa:
    open-in-view: true   # Boot's default; naming it only silences Boot's warning
    hibernate.ddl-auto: validate
  cache:
    type: caffeine
    cache-names: products
    caffeine.spec: maximumSize=100000,expireAfterWrite=10m,recordStats

# H2 has no key log, so letting the filter reject by itself takes a promise: only this instance writes the table.
# The page shows what happens when that promise is broken. Leave the setting out if you cannot make it.
bloom-guard.sharing: none

# The sample wraps its DataSource to count queries. Naming the bean tells the guard that the wrapper hides no rows.
bloom-guard.guards.product-sku.data-source: dataSource

management:
  endpoints.web.exposure.include: bloomguard,health,prometheus
  endpoint.health.show-details: always

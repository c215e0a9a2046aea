spring.datasource:
  url: jdbc:postgresql://127.0.0.1:5432/catalogue
  username: catalogue
  password: ""   # or set SPRING_DATASOURCE_PASSWORD
  hikari.connection-timeout: 5000   # so that the page soon says when the database is down

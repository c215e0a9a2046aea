spring.sql.init.mode: always

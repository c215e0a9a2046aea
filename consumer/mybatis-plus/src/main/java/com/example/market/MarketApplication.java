package com.example.market;

import com.github.pagehelper.PageInterceptor;
import java.util.Properties;
import org.mybatis.spring.annotation.MapperScan;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;

@SpringBootApplication
@EnableCaching
@MapperScan
public class MarketApplication {

    public static void main(String[] arguments) {
        SpringApplication.run(MarketApplication.class, arguments);
    }

    @Bean
    PageInterceptor pages() {
        Properties settings = new Properties();
        settings.setProperty("helperDialect", "mysql");
        PageInterceptor pages = new PageInterceptor();
        pages.setProperties(settings);
        return pages;
    }
}

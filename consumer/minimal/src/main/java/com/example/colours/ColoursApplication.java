package com.example.colours;

import dev.bloomguard.KeySource;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

@SpringBootApplication
public class ColoursApplication {

    @Bean
    KeySource colourNames() {
        return Colours.CODES.keySet()::forEach;
    }
}

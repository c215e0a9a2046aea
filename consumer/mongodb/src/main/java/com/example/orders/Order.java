package com.example.orders;

import org.springframework.data.mongodb.core.mapping.Document;

@Document("orders")
public record Order(String id, String item) {}

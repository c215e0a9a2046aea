package com.example.links;

import org.springframework.data.annotation.Id;

public record Link(@Id Long id, String code, String url) {}

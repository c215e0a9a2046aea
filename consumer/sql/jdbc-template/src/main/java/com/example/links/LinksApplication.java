package com.example.links;

import org.springframework.boot.autoconfigure.SpringBootApplication;

@SpringBootApplication
public class LinksApplication {}
